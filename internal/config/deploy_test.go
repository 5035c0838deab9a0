package config

import (
	"os"
	"regexp"
	"testing"
)

// In the example, a # with no space after it marks a setting that is switched off.
func TestExampleWithEverythingSwitchedOn(t *testing.T) {
	text, err := os.ReadFile("../../deploy/zdelay.conf")
	if err != nil {
		t.Fatal(err)
	}
	c, ignored, err := load(regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(string(text), "$1"))
	if err != nil || len(ignored) > 0 || c.LogFile == "" {
		t.Errorf("got %v, ignoring %v, with logfile %q", err, ignored, c.LogFile)
	}
}
