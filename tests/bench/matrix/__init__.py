"""Every feature through every interface, and many shapes of load, each against its target."""
