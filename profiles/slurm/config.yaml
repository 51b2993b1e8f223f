# revimp run DIR --workflow-profile slurm
# Needs the package's `slurm` extra, and a file system that all nodes share and that supports flock.
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
rerun-incomplete: true
nolock: true
config:
  - jobs_per_study=20
# default-resources:
#   slurm_account: ...
#   slurm_partition: ...
# set-resources:
#   analyse:  # or prepare, or train
#     mem_mb: 16000
#     runtime: 600
