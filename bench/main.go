// Bench measures zdelay beside Redis and Valkey and prints Markdown tables.
//
//	go run ./bench [flags] [suite...]
//
// A suite is a function from a testbed to tables, with a file of its own and a
// row in suites. Whatever goes wrong in a measurement ends the run with an
// error: no figure comes from a failed run. No process outlives the run.
//
// The method is described in docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// maxWindow keeps a blocked client within replyTimeout.
const maxWindow = 20 * time.Second

type suite struct {
	name  string
	about string
	run   func(context.Context, *testbed) ([]*table, error)
}

func suites() []suite {
	return []suite{
		{"zset", "CPU time, throughput and memory on one large sorted set", runZSet},
		{"commands", "CPU time of every other sorted-set command, and of other shapes of data", runCommands},
		{"connections", "CPU time and the 99th percentile of ZADD with no pipeline, on few connections and many", runConnections},
		{"threads", "zdelay with one I/O thread beside two", runThreads},
		{"memory", "memory for many small sorted sets", runMemory},
		{"scale", "hold-ups, CPU time and memory with a very large set", runScale},
		{"release", "how much memory goes back to the system once data is removed", runRelease},
		{"lateness", "how long after its due time a job reaches the client", runLateness},
		{"cycle", "CPU time to add, take and acknowledge a job, beside the same in Lua", runCycle},
		{"holdup", "the cost of idle waiters, and how long a burst of jobs holds up other clients", runHoldup},
		{"logged", "CPU time and throughput of writes with the log on", runLogged},
		{"snapshot", "what a snapshot of a very large set costs clients, and the time to restart from it", runSnapshot},
		{"script", "CPU time of a Lua script that takes due members", runScript},
		{"bullmq", "how long after its due time BullMQ starts a delayed job", runBullMQ},
		{"group", "throughput, latency and recovery of three nodes, beside one node and Redis with two replicas", runGroup},
	}
}

// longSuites run only when they are named.
func longSuites() []suite {
	return []suite{{"soak", "whether memory and goroutines stay flat under long load, and a kill loses nothing", runSoak}}
}

type options struct {
	zdelay, redis, valkey             string
	rounds, requests, members, large  int
	beanstalkd                        string
	jobs, cycles, waiters             int
	dir                               string
	loggedRequests                    int
	snapshotMembers, writes, restarts int
	calls, bullmqJobs                 int
	node, bullmq                      string
	window, soak, budget              time.Duration
	soakConnections                   int
	write                             page
	only                              *regexp.Regexp
	suites                            []suite
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	if len(args) == 2 && args[0] == floorMode {
		return serveFloor(args[1])
	}
	opts, err := parseOptions(args, stderr)
	if err != nil {
		return err
	}
	bed, err := newTestbed(ctx, opts, stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bed.close()) }()

	var report strings.Builder
	for _, s := range opts.suites {
		tables, err := s.run(ctx, bed)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		start := report.Len()
		for _, t := range tables {
			report.WriteString(t.markdown(bed.programs))
		}
		if opts.write == "" {
			continue
		}
		// Each section has its own count, since a run may renew only some of them.
		section := report.String()[start:] + fmt.Sprintf("Rounds: %d.", opts.rounds)
		if err := errors.Join(opts.write.update(s.name, section), opts.write.update(machineSection, bed.describe())); err != nil {
			return err
		}
	}
	if report.Len() == 0 {
		return fmt.Errorf("-only %q matches no row", opts.only)
	}
	_, err = fmt.Fprintf(stdout, "%s%s- Rounds: %d\n", &report, bed.describe(), opts.rounds)
	return err
}

func parseOptions(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard) // the caller prints the error, once
	flags.StringVar(&o.zdelay, "zdelay", "", "`path` of the zdelay binary (default: build ./cmd/zdelay)")
	flags.StringVar(&o.redis, "redis", os.Getenv("ZDELAY_REDIS_BIN"),
		"`path` of redis-server or its folder; else $ZDELAY_REDIS_BIN, else $PATH is searched")
	flags.StringVar(&o.valkey, "valkey", os.Getenv("ZDELAY_VALKEY_BIN"),
		"`path` of valkey-server or its folder; else $ZDELAY_VALKEY_BIN, else $PATH is searched")
	flags.StringVar(&o.beanstalkd, "beanstalkd", "", "`path` of beanstalkd or its folder; else $PATH is searched")
	flags.IntVar(&o.rounds, "rounds", 3, "measurements of each row on each server")
	flags.IntVar(&o.requests, "requests", 256_000, "commands in a pipelined measurement; one with no pipeline sends a fifth")
	flags.IntVar(&o.members, "members", 1_000_000, "members in the sorted set")
	flags.IntVar(&o.large, "large", 10_000_000, "members in the very large set of scale and release")
	flags.IntVar(&o.jobs, "jobs", 1_000_000, "jobs pending in lateness, and in a burst in holdup")
	flags.IntVar(&o.cycles, "cycles", 32_000, "jobs in a pipelined measurement of cycle; one with no pipeline has a fifth")
	flags.IntVar(&o.waiters, "waiters", 1000, "blocked clients on the idle server in holdup")
	flags.StringVar(&o.dir, "dir", os.TempDir(), "`folder` in which the servers get their temporary data folders")
	flags.IntVar(&o.loggedRequests, "logged-requests", 64_000, "as -requests, in logged")
	flags.IntVar(&o.snapshotMembers, "snapshot-members", 10_000_000, "members in the sorted set in snapshot")
	flags.IntVar(&o.writes, "writes", 50_000, "ZADDs a second in the steady load in snapshot")
	flags.IntVar(&o.restarts, "restarts", 1, "rounds of the restart in snapshot")
	flags.IntVar(&o.calls, "calls", 64_000, "as -requests, in script")
	flags.StringVar(&o.node, "node", "", "`path` of node or its folder; else $PATH is searched")
	flags.StringVar(&o.bullmq, "bullmq", "compat_test/clients/node", "`folder` whose node_modules holds BullMQ")
	flags.IntVar(&o.bullmqJobs, "bullmq-jobs", 300, "jobs in a measurement of bullmq")
	flags.DurationVar(&o.window, "window", time.Second, "length of a measurement that has no end of its own")
	flags.DurationVar(&o.budget, "budget", 250*time.Millisecond, "about how much of Redis's CPU time a measurement in commands takes")
	flags.DurationVar(&o.soak, "soak", 10*time.Minute, "length of soak")
	flags.IntVar(&o.soakConnections, "soak-connections", 10_000, "connections that stay open in soak")
	flags.StringVar((*string)(&o.write), "write", "", "also put the tables in this Markdown `file`, and draw the chart beside it")
	only := flags.String("only", "", "measure only the rows whose name matches this `regexp`")

	// Flags may follow suite names, where package flag would stop.
	var names []string
	err := flags.Parse(args)
	for err == nil && flags.NArg() > 0 {
		names = append(names, flags.Arg(0))
		err = flags.Parse(flags.Args()[1:])
	}
	if errors.Is(err, flag.ErrHelp) {
		printUsage(help, flags)
	}
	if err != nil {
		return o, err
	}
	if err := checkCounts(flags); err != nil {
		return o, err
	}
	if o.window < time.Millisecond || o.window > maxWindow {
		return o, fmt.Errorf("-window must be from 1ms to %v", maxWindow)
	}
	if o.budget < time.Millisecond || o.budget > maxWindow {
		return o, fmt.Errorf("-budget must be from 1ms to %v", maxWindow)
	}
	if o.soak < minSoak {
		return o, fmt.Errorf("-soak must be at least %v", minSoak)
	}
	if o.only, err = regexp.Compile(*only); err != nil {
		return o, fmt.Errorf("-only: %w", err)
	}
	if o.suites, err = selectSuites(names); err != nil || o.write == "" {
		return o, err
	}
	if *only != "" {
		return o, errors.New("-write replaces whole tables, so it cannot go with -only")
	}
	return o, o.write.check(o.suites)
}

// checkCounts holds every integer flag to the range of a count.
func checkCounts(flags *flag.FlagSet) (err error) {
	flags.Visit(func(f *flag.Flag) {
		if n, ok := f.Value.(flag.Getter).Get().(int); ok && (n < 1 || n > maxCount) {
			err = fmt.Errorf("-%s must be at least 1 and at most %d", f.Name, maxCount)
		}
	})
	return err
}

// selectSuites returns the named suites, or all but the long ones if none is named.
func selectSuites(names []string) ([]suite, error) {
	if len(names) == 0 {
		return suites(), nil
	}
	all := slices.Concat(suites(), longSuites())
	var selected []suite
	for _, name := range names {
		i := slices.IndexFunc(all, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no suite named %q; -help lists them", name)
		}
		selected = append(selected, all[i])
	}
	return selected, nil
}

func printUsage(w io.Writer, flags *flag.FlagSet) {
	text := "Usage: go run ./bench [flags] [suite...]\n\nSuites (all but soak by default):\n"
	for _, s := range slices.Concat(suites(), longSuites()) {
		text += fmt.Sprintf("  %-12s %s\n", s.name, s.about)
	}
	_, _ = io.WriteString(w, text+"\nFlags:\n")
	flags.SetOutput(w)
	flags.PrintDefaults()
}
