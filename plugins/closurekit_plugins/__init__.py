"""The built-in plugins. They use closurekit's public API alone, as anyone else's would."""
