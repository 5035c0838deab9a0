package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPageKeepsItsProseAndGetsAChart(t *testing.T) {
	programs := []program{{name: "z"}, {name: "a"}}
	o := options{only: regexp.MustCompile("")}
	cpu, memory := o.newTable("CPU", cost, 0), o.newTable("Memory", size, 0)
	cpu.targets, memory.targets = map[string]float64{"wins": 2, "<loses>": 1.2}, map[string]float64{"wins": 0.25}
	for _, own := range []float64{1, 2, 4} {
		for _, tab := range []*table{cpu, memory} {
			for _, row := range []string{"wins", "no target"} {
				tab.add(row, "z", own)
				tab.add(row, "a", 4)
			}
		}
	}
	cpu.add("<loses>", "z", 2)
	cpu.add("<loses>", "a", 1)

	dir := t.TempDir()
	p := page(filepath.Join(dir, "p.md"))
	if err := os.WriteFile(string(p), []byte("before\n<!-- bench s -->\nstale\n<!-- end -->\nafter\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tables := cpu.markdown(programs) + memory.markdown(programs)
	if err := p.update("s", tables); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(string(p))
	if want := "before\n<!-- bench s -->\n" + tables + "<!-- end -->\nafter\n"; err != nil || string(text) != want {
		t.Errorf("got\n%s%v, want\n%s", text, err, want)
	}
	want := []panel{
		{"CPU", []bar{{"wins", summary{2, 1, 4}, 2, true}, {"<loses>", summary{0.5, 0.5, 0.5}, 1.2, false}}},
		{"Memory", []bar{{"wins", summary{2, 1, 4}, 4, false}}},
	}
	if got := readPanels(string(text)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	svg, err := os.ReadFile(filepath.Join(dir, "p.svg"))
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Labels []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &chart); err != nil || !slices.Contains(chart.Labels, "<loses>") {
		t.Errorf("the chart has the labels %q, %v", chart.Labels, err)
	}
}

func TestUnclosedSectionIsAnError(t *testing.T) {
	for _, text := range []string{"<!-- end -->", "<!-- bench s -->", "<!-- bench s -->prose<!-- bench t --><!-- end -->"} {
		if _, err := replaceSection(text, "s", ""); err == nil || !strings.Contains(err.Error(), "bench s") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestPerformancePageHasEverySuite(t *testing.T) {
	if err := page("../docs/performance.md").check(suites()); err != nil {
		t.Error(err)
	}
}
