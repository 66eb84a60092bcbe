"""The release, which is stored with each map."""

VERSION = "0.1.2"
