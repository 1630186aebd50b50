"""Ageing APFS and HFS+ under several workloads, each of which is a list of operations for every cycle."""
