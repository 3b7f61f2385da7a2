"""Market data: reading files, joining downloads, judging quality and building surfaces."""
