apiVersion: v2
name: agents
description: The benchmark's chart. Each of ten agents has five objects.
version: 1.0.0
