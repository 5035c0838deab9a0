package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestCollectorPaceFollowsTheHeap(t *testing.T) {
	await := func(want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(20 * time.Second); ; {
			runtime.GC()
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("the GC percent is %d, want %d", percent[0].Value.Uint64(), want)
			}
		}
	}
	paceCollector()
	heap := make([]byte, 64<<20)
	await(leanPercent)
	runtime.KeepAlive(heap)
	await(defaultPercent)
}
