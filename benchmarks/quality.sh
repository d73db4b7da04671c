#!/usr/bin/env bash
# Measures the shipped models on the test splits, with default settings. The figures go to OUTPUT_FOLDER.
# Usage: benchmarks/quality.sh PUBLIC_DATA_FOLDER ASSEMBLED_FOLDER OUTPUT_FOLDER
set -euo pipefail
data=$1 assembled=$2 out=$3
here=$(dirname "$0")
test=$here/../training/pairs/test.jsonl
checkthat=$data/checkthat2020_task2
claims=$checkthat/verified_claims.docs.tsv.gz
mkdir -p "$out"
export CLAIMSIEVE_HOME=$out/home

measure() { claimsieve evaluate "${@:2}" --report "$out/$1.html" > "$out/$1.json"; }

measure unseen-subjects stance --input "$test" --group-column kind
measure semeval stance --input "$assembled/semeval-test.jsonl"
for split in dev test; do
  measure "checkthat-$split" retrieval --input "$checkthat/$split/tweets.queries.tsv" \
    --qrels "$checkthat/$split/tweet-vclaim-pairs.qrels" --bank "$claims"
done
measure balanced pipeline --input "$test" --disguise
measure precise pipeline --input "$test" --operating-point precise
measure sensitive pipeline --input "$test" --operating-point sensitive
measure everyday-starter pipeline --everyday "$assembled/everyday-test.jsonl"
measure everyday-checkthat pipeline --everyday "$assembled/everyday-test.jsonl" --bank "$claims"
python "$here/../training/sentiment.py" "$data" "$out/inputs"
python "$here/inputs.py" "$data" "$out/inputs"
for set in dong tweeteval; do
  claimsieve evaluate sentiment --input "$out/inputs/$set-test.jsonl" > "$out/$set.json"
done
claimsieve evaluate search --input "$out/inputs/clinton.jsonl" --relevant against \
  -k "hillary*,clinton*,hrc" --sentiment negative --about "Hillary Clinton" \
  --agrees-with "Hillary Clinton is unfit to be president." \
  --disagrees-with "Hillary Clinton should be president." > "$out/clinton.json"
claimsieve evaluate search --input "$out/inputs/spears.jsonl" --label-column sentiment --relevant negative \
  -k britney,spears --sentiment negative --about "Britney Spears" \
  --agrees-with "Britney Spears is awful." --disagrees-with "Britney Spears is great." > "$out/spears.json"
# FNC_PAIRS=25413 scores the whole split, which takes two minutes on a GPU and an hour on two cores.
measure fnc stance --model fnc --sample "${FNC_PAIRS:-3000}" \
  --input "$data/fnc1/competition_test_stances.csv.gz" --bodies "$data/fnc1/competition_test_bodies.csv.gz"
