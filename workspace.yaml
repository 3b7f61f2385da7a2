load_from:
  - python_module:
      module_name: rdco_assets.definitions
      location_name: rdco
