package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Apply changes one setting at start-up, when immutable ones may be set too.
func (c *Config) Apply(name, value string) error {
	return c.settings().apply(name, []string{value})
}

// ApplyArgs applies a command line of "--name value..." or "--name=value". A
// flag's arguments run up to the next flag, and a later flag overrides an earlier.
func (c *Config) ApplyArgs(args []string) error {
	trial := *c
	settings := trial.settings()
	for len(args) > 0 {
		if !isFlag(args[0]) {
			return fmt.Errorf("unexpected argument %q: settings are given as --name value", args[0])
		}
		end := 1
		for end < len(args) && !isFlag(args[end]) {
			end++
		}
		name, first, attached := strings.Cut(strings.TrimPrefix(args[0], "--"), "=")
		words := args[1:end]
		if attached {
			words = slices.Concat([]string{first}, words)
		}
		if err := settings.apply(name, words); err != nil {
			return err
		}
		args = args[end:]
	}
	*c = trial
	return nil
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "--") }

func (t table) apply(name string, words []string) error {
	s, spelling := t.find(name)
	switch {
	case s == nil:
		if nearest, ok := t.nearest(name); ok {
			return fmt.Errorf("unknown setting %q; did you mean %q?", name, nearest)
		}
		return fmt.Errorf("unknown setting %q", name)
	case len(words) == 0:
		return fmt.Errorf("%s needs a value", spelling)
	case len(words) > 1 && !s.words:
		return fmt.Errorf("%s takes one value, but got %q", spelling, words)
	}
	joined := strings.Join(words, " ")
	if err := s.value.set(joined); err != nil {
		return fmt.Errorf("invalid %s %q: %w", spelling, joined, err)
	}
	return nil
}

// nearest returns the name that a misspelt one most likely meant.
func (t table) nearest(typo string) (name string, ok bool) {
	const longest = 64
	if len(typo) > longest {
		return "", false
	}
	typo = strings.ToLower(typo)
	best := max(2, len(typo)/4) + 1
	for _, s := range t {
		for _, known := range s.names() {
			if d := editDistance(typo, known); d < best {
				name, best = known, d
			}
		}
	}
	return name, name != ""
}

// editDistance is Levenshtein's, computed one row at a time.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Usage lists the settings, for --help.
func Usage() string {
	var b strings.Builder
	for _, s := range new(Config).settings() {
		fmt.Fprintf(&b, "  --%s VALUE", strings.Join(s.names(), ", --"))
		if s.words {
			b.WriteString("...")
		}
		b.WriteByte('\n')
		writeParagraph(&b, s.help)
		writeParagraph(&b, "Default: "+cmp.Or(s.initial, `""`))
	}
	return b.String()
}

// writeParagraph indents text and wraps it for a terminal.
func writeParagraph(b *strings.Builder, text string) {
	const indent, width = "     ", 80
	line := indent
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > width {
			b.WriteString(line + "\n")
			line = indent
		}
		line += " " + word
	}
	b.WriteString(line + "\n")
}
