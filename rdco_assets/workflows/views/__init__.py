"""Shows a workspace: status, explanations, the report, the morning view and assets' pages."""
