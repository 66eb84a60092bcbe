"""The release, which is stored with each map."""

VERSION = "0.2.0"
