# Your settings. Each can also be given as `./run --config KEY=VALUE`. docs/config.md has the details.

# smoke (for tests), default (under 10 minutes on Linux) or full (the posts' own sizes; ask `fslab doctor` first).
scale: default

# All the studies run, unless you name some.
# studies: [mail, images]

# false builds the paper from the runs in data/runs and results/run, and measures nothing.
measure: true

# The article's text is about the kept reference runs. With `current` it is about your run.
article: reference

# Your own mail on the target: a Maildir, an mbox file or a folder of messages. It is only read.
# mail: ~/Maildir

# The folder to measure in, or a list of them: one on each disk, say.
scratch: /var/tmp

# What the report calls each of them. Labels are published with the run.
# labels: [Internal SSD]

# Measure another machine over ssh. It needs sh and cc.
# target: my-server

# Loop devices, md images, file-backed pools and `purge` need root. Being root counts.
sudo: false

# Whether volumes that you name for the enumeration study may be unmounted and mounted again.
remount: false

seed: 1

# Single parameters of a study, over those of the scale. config/studies/ lists them all.
# study:
#   mail:
#     timed:
#       repetitions: 9
