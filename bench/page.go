package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// machineSection is the part of a page that lists the hardware and the versions.
const machineSection = "machine"

// A page is the path of a Markdown file in which comments mark a section for each suite.
type page string

// check finds a missing section before anything is measured.
func (p page) check(suites []suite) error {
	text, err := os.ReadFile(string(p))
	if err != nil {
		return err
	}
	for _, s := range append([]suite{{name: machineSection}}, suites...) {
		if _, err := replaceSection(string(text), s.name, ""); err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
	}
	return nil
}

// update replaces one section, and draws the chart from the whole page, so that the two always agree.
func (p page) update(section, content string) error {
	old, err := os.ReadFile(string(p))
	if err != nil {
		return err
	}
	text, err := replaceSection(string(old), section, content)
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	if err := os.WriteFile(string(p), []byte(text), 0o644); err != nil {
		return err
	}
	chart := strings.TrimSuffix(string(p), filepath.Ext(string(p))) + ".svg"
	return os.WriteFile(chart, []byte(drawChart(readPanels(text))), 0o644)
}

func replaceSection(text, name, content string) (string, error) {
	opening, closing := "<!-- bench "+name+" -->", "<!-- end -->"
	before, rest, _ := strings.Cut(text, opening)
	old, after, found := strings.Cut(rest, closing)
	if !found || strings.Contains(old, "<!-- bench ") {
		return "", fmt.Errorf("no section from %s to %s", opening, closing)
	}
	return before + opening + "\n" + strings.TrimSpace(content) + "\n\n" + closing + after, nil
}
