//go:build !linux

package main

// shortenTimeSlices does nothing where a process has no say in them.
func shortenTimeSlices() {}
