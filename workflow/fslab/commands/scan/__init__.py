"""`fslab scan`: how aged an APFS or HFS+ volume is."""
