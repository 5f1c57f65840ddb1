apiVersion: v2
name: hooks
version: 1.0.0
description: Each kind of hook, with each delete policy, in weights that differ from the order of the names.
