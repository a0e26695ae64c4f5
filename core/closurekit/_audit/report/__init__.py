"""An audit as sentences, tables and a page."""
