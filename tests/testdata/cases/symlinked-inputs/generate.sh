#!/bin/sh
# Run in a copy of this case: makes the links, which not every checkout can hold.
set -e
mkdir app
ln -s ../store/one app/kustomization.yaml
ln -s ../store/two app/web.yaml
ln -s ../store/three app/site.ini
