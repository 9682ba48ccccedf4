#!/usr/bin/env bash
# Watches the live page of `view_metrics = TRUE` in a headless Chromium while a model trains. It uses
# the installed package.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh

need_r
need_r_packages dygraphs jsonlite processx
need_commands chromium:chromium

say "The live page must follow a run in a browser"
Rscript tools/check-live.R
