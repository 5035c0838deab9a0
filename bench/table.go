package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	titlePrefix    = "### "
	smallerHeading = "ratio (below 1 is smaller)"
	targetHeading  = "target"
	missed         = "**missed**"
)

// A quantity says which of two figures is better, and which way up their ratio goes.
type quantity int

const (
	cost    quantity = iota // less is better; peer / zdelay
	rate                    // more is better; zdelay / peer
	size                    // less is better; zdelay / peer
	reading                 // not compared: the columns are whatever the suite adds, not programs
)

// A table collects one quantity for every row, program and round.
type table struct {
	title    string
	quantity quantity
	decimals int
	only     *regexp.Regexp
	rows     []string
	columns  []string
	programs []program // those compared, if not all
	eachPeer bool      // a ratio to each peer in place of the better, and no targets
	note     string    // printed below the table
	cells    map[cell]series
	// targets bound a row's ratio or, among readings, its first column.
	targets map[string]float64
}

type cell struct{ row, column string }

func (o options) newTable(title string, q quantity, decimals int) *table {
	return &table{title: title, quantity: q, decimals: decimals, only: o.only, cells: map[cell]series{}, targets: map[string]float64{}}
}

// add records the next round's figure, unless -only leaves the row out.
func (t *table) add(row, column string, figure float64) {
	if !t.only.MatchString(row) {
		return
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	c := cell{row, column}
	t.cells[c] = append(t.cells[c], figure)
}

// markdown compares the first program with the better of the others in each row,
// unless the table holds readings. A table with no rows is left out.
func (t *table) markdown(programs []program) string {
	if len(t.rows) == 0 {
		return ""
	}
	if t.programs != nil {
		programs = t.programs
	}
	columns := t.columns
	var comparison []string
	if t.quantity != reading {
		columns, comparison = nil, []string{"better peer", t.ratioHeading()}
		for _, p := range programs {
			columns = append(columns, p.name)
		}
	}
	if t.eachPeer {
		comparison = nil
		for _, peer := range columns[1:] {
			comparison = append(comparison, "ratio to "+peer)
		}
	}
	header := slices.Concat([]string{""}, columns, comparison)
	hasTargets := slices.ContainsFunc(t.rows, func(row string) bool { return t.targets[row] != 0 })
	if hasTargets {
		header = append(header, targetHeading)
	}
	hasFloor := slices.Contains(t.columns, floorName)
	if hasFloor {
		header = append(header, floorName, "above the floor")
	}

	var s strings.Builder
	writeRow := func(cells []string) { fmt.Fprintf(&s, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&s, "%s%s\n\n", titlePrefix, t.title)
	writeRow(header)
	writeRow(append([]string{"---"}, slices.Repeat([]string{"---:"}, len(header)-1)...))
	for _, row := range t.rows {
		cells := []string{row}
		for _, column := range columns {
			cells = append(cells, t.cells[cell{row, column}].summarize().format(t.decimals))
		}
		judged, known := t.cells[cell{row, columns[0]}].summarize(), true
		var peers []string
		if t.eachPeer {
			peers = columns[1:]
		} else if t.quantity != reading {
			peers = []string{t.best(row, programs[1:])}
			cells = append(cells, peers[0])
		}
		for _, peer := range peers {
			text := "too small to compare"
			if judged, known = t.ratio(row, columns[0], peer); known {
				text = judged.format(2)
			}
			cells = append(cells, text)
		}
		if hasTargets {
			cells = append(cells, t.verdict(row, judged.median, known))
		}
		if hasFloor {
			floor, own := t.cells[cell{row, floorName}].summarize().median, t.cells[cell{row, columns[0]}].summarize().median
			cells = append(cells, fmt.Sprintf("%.*f", t.decimals, floor), fmt.Sprintf("%.*f", t.decimals, own-floor))
		}
		writeRow(cells)
	}
	if t.note != "" {
		fmt.Fprintf(&s, "\n%s\n", t.note)
	}
	return s.String() + "\n"
}

func (t *table) best(row string, peers []program) string {
	byMedian := func(a, b program) int {
		return cmp.Compare(t.cells[cell{row, a.name}].summarize().median, t.cells[cell{row, b.name}].summarize().median)
	}
	if t.quantity == rate {
		return slices.MaxFunc(peers, byMedian).name
	}
	return slices.MinFunc(peers, byMedian).name
}

func (t *table) ratioHeading() string {
	if t.quantity == size {
		return smallerHeading
	}
	return "ratio (above 1 is faster)"
}

func (t *table) ratio(row, subject, peer string) (summary, bool) {
	dividend, divisor := t.cells[cell{row, subject}], t.cells[cell{row, peer}]
	if t.quantity == cost {
		dividend, divisor = divisor, dividend
	}
	return ratio(dividend, divisor)
}

// verdict gives the row's target, if it has one, and whether the median meets it.
func (t *table) verdict(row string, median float64, known bool) string {
	target := t.targets[row]
	sign, met := "≥", median >= target
	if t.quantity == size || t.quantity == reading {
		sign, met = "≤", median <= target
	}
	switch {
	case target == 0 || !known:
		return ""
	case met:
		return fmt.Sprintf("%s %g met", sign, target)
	}
	return fmt.Sprintf("%s %g %s", sign, target, missed)
}

// format leaves out the spread if there is none.
func (s summary) format(decimals int) string {
	if s.low == s.high {
		return fmt.Sprintf("%.*f", decimals, s.median)
	}
	return fmt.Sprintf("%.*f (%.*f–%.*f)", decimals, s.median, decimals, s.low, decimals, s.high)
}
