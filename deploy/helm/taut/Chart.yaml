apiVersion: v2
name: taut
description: A pool of Taut physics servers, with an optional proxy that routes by world
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
