package main

import (
	"slices"
	"time"
)

// A series holds one figure for each round, in order. It is never empty.
type series []float64

// A summary is a central figure and the spread of the rounds around it.
type summary struct{ median, low, high float64 }

func (s series) summarize() summary {
	sorted := slices.Sorted(slices.Values(s))
	n := len(sorted)
	return summary{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[0], sorted[n-1]}
}

// percentile returns the least of the sorted values that p percent of them do not exceed.
func percentile(sorted []time.Duration, p int) time.Duration {
	return sorted[max((len(sorted)*p+99)/100-1, 0)]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// ratio divides the medians. Its spread is that of the ratios within each
// round, whose two figures were taken moments apart. Only positive figures have a ratio.
func ratio(dividend, divisor series) (summary, bool) {
	if min(slices.Min(dividend), slices.Min(divisor)) <= 0 {
		return summary{}, false
	}
	rounds := make(series, len(dividend))
	for i := range rounds {
		rounds[i] = dividend[i] / divisor[i]
	}
	r := rounds.summarize()
	r.median = dividend.summarize().median / divisor.summarize().median
	return r, true
}
