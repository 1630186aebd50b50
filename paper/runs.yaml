# The reference runs: the kept runs that the article is about. For each study the first one leads, and a later
# one supplies only what the earlier ones lack. Any other kept run is reported under "Your run".
compression: [linux-compression, linux-codecs, linux-all]
images: [linux-images, linux-paced, linux-all]
mail: [linux-attachments, linux-mail-times, linux-mail, linux-datasets, linux-all]
enumeration:
  - linux-enumeration
  - linux-ageing
  - linux-workloads
  - linux-forecast
  - linux-snapshots
  - linux-decay
  - linux-all
  - drive-validation
