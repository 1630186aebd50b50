# The config's schema and defaults. Each study's part, with its three scales, is in studies/.
# The loader fills in the choices and the default of `studies`, from fslab.config.STUDIES.
# `format: size` takes bytes, or text such as 10GB, 10 GiB or 10g.
type: object
additionalProperties: false
properties:
  scale:
    description: How much to measure. smoke is for tests, default takes minutes, and full is the posts' own sizes.
    enum: [smoke, default, full]
    default: default
  studies:
    description: The studies to measure and report, such as mail,images.
    type: array
    minItems: 1
    uniqueItems: true
    items:
      description: Name one or more of them, with commas between.
  measure:
    description: true measures the target; false builds the paper from the kept runs and your last run.
    type: boolean
    default: true
  article:
    description: The runs that the article's text is about, the kept reference runs or the current one.
    enum: [reference, current]
    default: reference
  mail:
    description: A Maildir, an mbox file or a folder of messages on the target. Leave it out for a public corpus.
    type: [string, "null"]
    default: null
  scratch:
    description: An existing folder on the target to measure in, or a list of up to 8.
    type: array
    minItems: 1
    maxItems: 8
    items: {type: string, minLength: 1, description: Give the path of a folder.}
    default: [/var/tmp]
  labels:
    description: A different name for each scratch folder, such as External SSD.
    type: array
    uniqueItems: true
    items:
      description: A label is one line of up to 32 characters, and begins with a letter or a digit.
      type: string
      maxLength: 32
      # A spreadsheet would take a cell that begins with = + - or @ for a formula.
      pattern: '^[^\W_][^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]*(?<!\s)\Z'
    default: []
  target:
    description: An ssh destination, such as a Host from your ssh config. Leave it out for this machine.
    type: [string, "null"]
    pattern: '^[^-\s]\S*$'
    default: null
  sudo:
    description: true lets fslab use sudo, which may ask for a password here but not over ssh; false does not.
    type: boolean
    default: false
  remount:
    description: true lets fslab unmount and mount the volumes that you name, for a cold cache; false does not.
    type: boolean
    default: false
  seed:
    description: A whole number that fixes all content and every random order.
    type: integer
    minimum: 0
    maximum: 4294967295
    default: 1
  study:
    description: A section for each study, whose keys override the scale.
    type: object
    additionalProperties: false
    default: {}
