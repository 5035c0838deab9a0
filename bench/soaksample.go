package main

import (
	"context"
	"fmt"
	"time"
)

const (
	sampleInterval = time.Second
	// The first of this many parts of a soak is its warm-up.
	soakParts = 5
	// How far the median may rise from the second part to the last.
	memoryRisePercent = 10
	goroutineRise     = 2
)

type soakSample struct {
	minute                                          int // from 1
	mebibytes, goroutines, connections, commandRate float64
}

// sample reads the server once a second for the length of the soak.
func (k *soak) sample(ctx context.Context) error {
	c, err := k.server.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	before, err := c.info("stats", "total_commands_processed")
	if err != nil {
		return err
	}
	start := time.Now()
	lastTime, lastCommands := start, before[0]
	const perMinute = int(time.Minute / sampleInterval)
	count := int(k.bed.soak / sampleInterval)
	for i := range count {
		if err := sleep(ctx, max(time.Until(start.Add(time.Duration(i+1)*sampleInterval)), sampleInterval/2)); err != nil {
			return err
		}
		info, err := c.info("default", "goroutines", "connected_clients", "total_commands_processed")
		if err != nil {
			return err
		}
		goroutines, connected, commands, now := info[0], info[1], info[2], time.Now()
		if connected < int64(k.bed.soakConnections) {
			return fmt.Errorf("only %d clients are connected", connected)
		}
		resident, err := residentBytes(k.server.pid)
		if err != nil {
			return err
		}
		s := soakSample{
			minute: i/perMinute + 1, mebibytes: mebibytes(resident), goroutines: float64(goroutines),
			connections: float64(connected), commandRate: float64(commands-lastCommands) / now.Sub(lastTime).Seconds(),
		}
		k.samples = append(k.samples, s)
		lastTime, lastCommands = now, commands
		if (i+1)%perMinute == 0 || i+1 == count {
			memory, goroutines := medians(k.samples[i/perMinute*perMinute:])
			k.bed.progress.Printf("  minute %d: %.1f MiB, %.0f goroutines", s.minute, memory, goroutines)
		}
	}
	return nil
}

// checkFlat compares medians, since the collector, snapshots and stalled clients all make brief peaks.
func checkFlat(samples []soakSample) error {
	part := len(samples) / soakParts
	earlyMemory, earlyGoroutines := medians(samples[part : 2*part])
	lateMemory, lateGoroutines := medians(samples[len(samples)-part:])
	if lateMemory > earlyMemory*(100+memoryRisePercent)/100 {
		return fmt.Errorf("resident memory rose from %.1f MiB after the warm-up to %.1f MiB", earlyMemory, lateMemory)
	}
	if lateGoroutines > earlyGoroutines+goroutineRise {
		return fmt.Errorf("goroutines rose from %.0f after the warm-up to %.0f", earlyGoroutines, lateGoroutines)
	}
	return nil
}

func medians(samples []soakSample) (memory, goroutines float64) {
	var m, g series
	for _, s := range samples {
		m, g = append(m, s.mebibytes), append(g, s.goroutines)
	}
	return m.summarize().median, g.summarize().median
}
