# The whole corpus copied with each of the post's settings. Allow ten minutes on a quiet machine.
studies: [mail]
study:
  mail:
    sized: {compressions: []}
    timed:
      copied: [lzjb, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9]
      two_writers: [lzjb, gzip-5]
    mapped: {layouts: []}
