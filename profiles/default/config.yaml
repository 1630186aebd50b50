# An interrupted unit resumes from its own checkpoint, and fslab's locks die with their process.
rerun-incomplete: true
nolock: true
# A change of environment or of a rule's text is no reason to spend hours measuring again.
rerun-triggers: [mtime, input, params]
scheduler: greedy
# A profile for a cluster must not send the jobs away from the target.
executor: local
# The Snakefile adds to this, except for a dry run: the jobs report their own progress and errors.
quiet: [host]
