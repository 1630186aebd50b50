# What the readers of a run.json rely on, in formats 1 and 2. docs/run-format.md explains the keys.
type: object
required: [format, config, date, commit, system, machine, units, skipped, failed, stand_in, tables]
if: {properties: {format: {const: 2}}}
then: {required: [traces]}
properties:
  format: {type: integer}
  date: &text {type: string}
  commit: &text_if_known {type: [string, "null"]}
  system: {enum: [linux, darwin, freebsd]}
  stand_in: {type: boolean}
  config:
    type: object
    required: [scale]
    if: {properties: {scale: {const: scan}}}
    then: {required: [remote]}
    else: {required: [studies, seed]}
    properties:
      scale: *text
      studies: &texts {type: array, items: *text}
      seed: {type: integer}
      labels: *texts
      overrides: {type: object}
      private: *texts
  machine:
    type: array
    items:
      type: object
      required: [system, kernel, cores, filesystem, disk_medium]
      properties:
        system: *text
        kernel: *text
        cores: {type: integer}
        model: *text_if_known
        cpu: *text_if_known
        memory_bytes: &number_if_known {type: [number, "null"]}
        filesystem: *text_if_known
        disk_medium: *text_if_known
  units:
    type: array
    items:
      type: object
      required: [study, name, parameters, seconds, volumes, conditions]
      properties:
        study: *text
        name: *text
        parameters: {type: object}
        seconds: {type: number}
        volumes:
          type: array
          items:
            type: object
            required: [name, status]
            properties: {name: *text, status: *text, scratch: *text}
        conditions:
          type: array
          items: {type: object, properties: {load: *number_if_known}}
  skipped: &gaps
    type: array
    items:
      type: object
      required: [study, unit, volume, status, reason]
      properties: {study: *text, unit: *text, volume: *text, status: *text, reason: *text}
  failed: *gaps
  tables:
    type: object
    propertyNames: {pattern: '^\w+$'}
    additionalProperties:
      type: object
      required: [sha256, text_columns]
      properties: {sha256: *text, text_columns: *texts}
  traces:
    type: object
    propertyNames: {pattern: '^traces/\w+\.xz$'}
    additionalProperties: *text
