"""What plugins must offer, how they are found, and how a name becomes one."""
