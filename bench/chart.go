package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's layout, in pixels. Its axis is logarithmic, so that half and twice are equally far from level.
const (
	chartWidth  = 900
	axisLeft    = 350
	perDoubling = 95
	lineHeight  = 17
	leastRatio  = 0.5
	mostRatio   = 16
)

// A panel is one table's rows that have a ratio and a target.
type panel struct {
	title string
	bars  []bar
}

// A bar says how many times better than the better peer zdelay is.
type bar struct {
	label  string
	ratio  summary
	target float64
	met    bool
}

// readPanels finds the tables that table.markdown wrote into a page.
func readPanels(text string) []panel {
	var panels []panel
	var title, ratioHeading string
	target := -1 // the column, which follows the ratio's
	for line := range strings.Lines(text) {
		if heading, ok := strings.CutPrefix(line, titlePrefix); ok {
			title, target = strings.TrimSpace(heading), -1
		}
		cells := strings.Split(strings.Trim(line, "|\r\n"), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if i := slices.Index(cells, targetHeading); i > 0 && strings.HasPrefix(cells[i-1], "ratio") {
			target, ratioHeading = i, cells[i-1]
			panels = append(panels, panel{title: title})
		} else if 0 < target && target < len(cells) {
			if b, ok := readBar(cells[0], cells[target-1], cells[target], ratioHeading == smallerHeading); ok {
				last := &panels[len(panels)-1]
				last.bars = append(last.bars, b)
			}
		}
	}
	return panels
}

func readBar(label, ratio, verdict string, inverted bool) (bar, bool) {
	b, sign := bar{label: label, met: !strings.HasSuffix(verdict, missed)}, ""
	if _, err := fmt.Sscanf(verdict, "%s %g", &sign, &b.target); err != nil {
		return b, false
	}
	n, _ := fmt.Sscanf(ratio, "%g (%g–%g)", &b.ratio.median, &b.ratio.low, &b.ratio.high)
	if n == 1 { // one round has no spread
		b.ratio.low, b.ratio.high = b.ratio.median, b.ratio.median
	}
	if inverted {
		b.ratio, b.target = summary{1 / b.ratio.median, 1 / b.ratio.high, 1 / b.ratio.low}, 1/b.target
	}
	return b, n > 0
}

// The chart paints its own background, so it is readable even where the page's theme is not the system's.
const chartHead = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" font-family="sans-serif" font-size="12">
<style>
.paper { fill: #fff } text { fill: #1f2328 } .ink { stroke: #1f2328 } .grid { stroke: #8885 }
.met { fill: #4493f8 } .missed { fill: #e8833a }
@media (prefers-color-scheme: dark) { .paper { fill: #0d1117 } text { fill: #e6edf3 } .ink { stroke: #e6edf3 } }
</style>
<rect class="paper" width="100%%" height="100%%"/>
<text x="10" y="22" font-size="15" font-weight="bold">How many times better zdelay is than the better of Redis and Valkey</text>
<text x="10" y="42">Blue meets its target, the upright mark; orange misses it. A bar to the left of 1 is a loss. The thin line spans the rounds.</text>
`

func drawChart(panels []panel) string {
	var s strings.Builder
	y := 50
	for _, p := range panels {
		y += 2 * lineHeight
		fmt.Fprintf(&s, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", y, html.EscapeString(p.title))
		y += lineHeight
		for tick := leastRatio; tick <= mostRatio; tick *= 2 {
			fmt.Fprintf(&s, `<text x="%[1]d" y="%[2]d" text-anchor="middle">%[3]g</text><path class="grid" d="M%[1]d %[4]dv%[5]d"/>`+"\n",
				axisPosition(tick), y, tick, y+4, len(p.bars)*lineHeight)
		}
		for _, b := range p.bars {
			y += lineHeight
			b.draw(&s, y)
		}
	}
	return fmt.Sprintf(chartHead, chartWidth, y+lineHeight) + s.String() + "</svg>\n"
}

func (b bar) draw(s *strings.Builder, baseline int) {
	class := "missed"
	if b.met {
		class = "met"
	}
	level, end := axisPosition(1), axisPosition(b.ratio.median)
	fmt.Fprintf(s, `<text x="%d" y="%d" text-anchor="end">%s</text>`, axisLeft-10, baseline, html.EscapeString(b.label))
	fmt.Fprintf(s, `<rect class="%s" x="%d" y="%d" width="%d" height="11"/>`, class, min(level, end), baseline-10, max(end-level, level-end, 1))
	fmt.Fprintf(s, `<path class="ink" d="M%d %d.5H%d"/>`, axisPosition(b.ratio.low), baseline-5, axisPosition(b.ratio.high))
	fmt.Fprintf(s, `<path class="ink" stroke-width="2" d="M%d %dv13"/>`, axisPosition(b.target), baseline-11)
	fmt.Fprintf(s, `<text x="%d" y="%d" text-anchor="end">%.2f</text>`+"\n", chartWidth-15, baseline, b.ratio.median)
}

// axisPosition stops at the ends of the axis. The figure beside a bar is always the true one.
func axisPosition(ratio float64) int {
	return axisLeft + int(math.Round(perDoubling*math.Log2(min(max(ratio, leastRatio), mostRatio)/leastRatio)))
}
