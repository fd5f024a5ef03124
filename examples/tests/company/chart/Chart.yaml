apiVersion: v2
name: stand-in
version: 1.0.0
description: Keeps the values that it is given, for a test to read.
