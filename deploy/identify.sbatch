#!/bin/bash
# An identification run on Slurm, with one shard to each task of an array. See docs/server/jobs.md.
#
#   sbatch --array=1-8 identify.sbatch essays.csv --folds 10 --out shards
#   evalplatform identify merge shards
#
# Submit it from the environment that has evalplatform. If time runs out, submit the same line again.
#
#SBATCH --job-name=identify
#SBATCH --array=1-8
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=32G
#SBATCH --time=04:00:00
# SIGTERM comes five minutes before the limit, and the shard saves a checkpoint.
#SBATCH --signal=B:TERM@300
# After preemption the task starts again, from that checkpoint.
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# To submit only some tasks again, say how many there are in all: SHARDS=8 sbatch --array=2,5 ...
shard="${SLURM_ARRAY_TASK_ID:?Submit this with sbatch --array=1-N}/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"

# A shard stores nothing in a home, but opens one. SQLite must not be shared between nodes.
unset DATABASE_URL REDIS_URL EVALPLATFORM_STORAGE
export EVALPLATFORM_HOME="${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/evalplatform-$SLURM_JOB_ID"
export OMP_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"

# With exec, the signal reaches the shard and not only this shell.
exec evalplatform identify run "$@" --shard "$shard"
