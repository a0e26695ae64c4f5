"""An evaluation as text, CSV and a page."""
