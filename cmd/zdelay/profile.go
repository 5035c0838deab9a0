//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
	"time"
)

// This build writes the CPU profiles from which default.pgo is made, into the folder $ZDELAY_PROFILES. Each covers a
// second, since the benchmark kills its servers.
func init() {
	go func() {
		for {
			file, err := os.CreateTemp(os.Getenv("ZDELAY_PROFILES"), "*.part")
			if err == nil {
				err = pprof.StartCPUProfile(file)
			}
			if err != nil {
				log.Fatal(err)
			}
			time.Sleep(time.Second)
			pprof.StopCPUProfile()
			_ = file.Close()
			_ = os.Rename(file.Name(), file.Name()+".pprof")
		}
	}()
}
