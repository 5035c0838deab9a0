package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zdelay/zdelay"
)

var record = flag.Bool("record", false, "rewrite the answers in testdata with those of a real Redis")

// A transcript is a file of scenes, each played on a new server:
//
//	== The title of a scene
//	# A comment
//	> ZSCORE board ann       a command; see parseCommand
//	resp2: "1.5"             Redis's reply, labelled where dialects differ; see reply.String
//	resp3: ,1.5
//	other> DEL board         a command on a second connection
//	:1
//	raw> "PING\r\n"          bytes on a new connection, answered by all that comes back
//	+PONG
//
// To add a case, write its commands and run the tests with -record.
type transcript []*scene

type scene struct {
	title string
	steps []*step
}

type step struct {
	line     int
	text     string // as in the file
	speaker  string
	cmd      command // nil for a comment
	recorded map[dialect]string
}

func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			scenes := readTranscript(t, path)
			for _, sc := range scenes {
				t.Run(sc.title, func(t *testing.T) {
					if *record {
						sc.record(t)
						return
					}
					eachSetup(t, func(t *testing.T, s setup) { sc.replay(t, s, path) })
				})
			}
			if *record && !t.Failed() {
				if err := os.WriteFile(path, []byte(scenes.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func (sc *scene) record(t *testing.T) {
	for _, d := range dialects() {
		sc.play(t, startRedis(t, d), d.protocol, mended, func(st *step, got string) { st.recorded[d] = got })
	}
}

func (sc *scene) replay(t *testing.T, s setup, path string) {
	unchanged := func(_ command, r reply) reply { return r }
	sc.play(t, s.start(t, zdelay.WithClock(newClock())), s.protocol, unchanged, func(st *step, got string) {
		if want := st.recorded[s.dialect]; got != want {
			t.Errorf("%s:%d: %s\n got %s\nwant %s", path, st.line, st.text, got, want)
		}
	})
}

func (sc *scene) play(t *testing.T, addr string, protocol int, mend func(command, reply) reply, heard func(*step, string)) {
	clients := map[string]*client{}
	for _, st := range sc.steps {
		switch {
		case st.cmd == nil:
		case st.speaker == "raw":
			heard(st, dial(t, addr, protocol).converse(st.cmd[0]))
		default:
			if clients[st.speaker] == nil {
				clients[st.speaker] = dial(t, addr, protocol)
			}
			c := clients[st.speaker]
			c.send(st.cmd)
			heard(st, canonical(st.cmd, mend(st.cmd, c.receive())).String())
		}
	}
}

// converse sends bytes and returns every reply to them, and whether the server then hung up.
func (c *client) converse(data string) string {
	c.t.Helper()
	defer c.close()
	const marker = "end-of-input"
	c.write([]byte(data + "ECHO " + marker + "\r\n"))
	var heard []string
	for {
		r, err := readReply(c.in)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			c.t.Fatalf("%q: silence after %q", data, heard)
		case err != nil:
			return strings.Join(append(heard, "(closed)"), " | ")
		case r.text == marker && heard == nil:
			return "(nothing)"
		case r.text == marker:
			return strings.Join(heard, " | ")
		}
		heard = append(heard, r.String())
	}
}

// labels lists the prefixes that an answer in this dialect may have, the widest first.
func (d dialect) labels() []string {
	return []string{"", fmt.Sprintf("resp%d: ", d.protocol), d.encoding + ": ", d.String() + ": "}
}

func readTranscript(t *testing.T, path string) transcript {
	t.Helper()
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		t.Fatal(err)
	}
	var scenes transcript
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSuffix(line, "\r")
		if title, ok := strings.CutPrefix(line, "== "); ok {
			scenes = append(scenes, &scene{title: title})
			continue
		}
		if line == "" {
			continue
		}
		if scenes == nil {
			t.Fatalf("%s:%d: text before the first title", path, i+1)
		}
		if err := scenes[len(scenes)-1].addLine(i+1, line); err != nil {
			t.Fatalf("%s:%d: %v", path, i+1, err)
		}
	}
	return scenes
}

func (sc *scene) addLine(number int, line string) error {
	speaker, rest, isCommand := strings.Cut(line, "> ")
	switch {
	case strings.HasPrefix(line, "# "):
		sc.steps = append(sc.steps, &step{text: line})
	case isCommand && (speaker == "" || speaker == "other" || speaker == "raw"):
		cmd, err := parseCommand(rest)
		sc.steps = append(sc.steps, &step{number, line, speaker, cmd, map[dialect]string{}})
		return err
	case sc.steps == nil || sc.steps[len(sc.steps)-1].cmd == nil:
		return errors.New("an answer without a command")
	default:
		sc.steps[len(sc.steps)-1].addAnswer(line)
	}
	return nil
}

func (st *step) addAnswer(line string) {
	labelled := false
	for _, d := range dialects() {
		for _, label := range d.labels()[1:] {
			if text, ok := strings.CutPrefix(line, label); ok {
				st.recorded[d], labelled = text, true
			}
		}
	}
	if !labelled {
		for _, d := range dialects() {
			st.recorded[d] = line
		}
	}
}

// answerLines gives the recorded answers under the widest labels that tell them apart.
func (st *step) answerLines() string {
	for width := 0; ; width++ {
		var lines strings.Builder
		byLabel, fits := map[string]string{}, true
		for _, d := range dialects() {
			label := d.labels()[width]
			if text, seen := byLabel[label]; seen {
				fits = fits && text == st.recorded[d]
				continue
			}
			byLabel[label] = st.recorded[d]
			lines.WriteString(label + st.recorded[d] + "\n")
		}
		if fits {
			return lines.String()
		}
	}
}

func (tr transcript) String() string {
	var out strings.Builder
	for _, sc := range tr {
		out.WriteString("\n== " + sc.title + "\n")
		for _, st := range sc.steps {
			out.WriteString(st.text + "\n")
			if st.cmd != nil {
				out.WriteString(st.answerLines())
			}
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}
