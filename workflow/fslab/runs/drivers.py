"""What a run calls the two drivers that attach Apple's disk images."""

# The Finder and `diskutil image attach` use the first. `hdiutil attach` uses the second, often slower.
FINDER_DRIVER, OLD_DRIVER = "DiskImages2", "diskimages-helper"
