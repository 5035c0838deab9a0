package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/zdelay/zdelay/internal/config"
)

const commonFlags = `
Flags:
  --dir DIR        the data folder (default ./zdelay-data)
  --databases N    the number of databases, as given to the server (default 16)
`

// A subcommand works on a data folder that no server is using.
type subcommand struct {
	usage string
	run   func(options) error
	// onFile says that the operand is a file, and required. Otherwise it is the
	// folder, and --repair is allowed.
	onFile bool
}

type options struct {
	dir, file string
	repair    bool
	config    config.Config
}

func subcommands() map[string]subcommand {
	return map[string]subcommand{
		"import": {usage: importUsage, run: importDump, onFile: true},
		"export": {usage: exportUsage, run: exportDump, onFile: true},
		"check":  {usage: checkUsage, run: checkFolder},
	}
}

// meansSubcommand tells a subcommand, or a misspelt one, from a flag and from a config file.
func meansSubcommand(arg string) bool {
	if _, ok := subcommands()[arg]; ok {
		return true
	}
	_, err := os.Stat(arg)
	return err != nil && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, `./\`)
}

func runSubcommand(name string, args []string) error {
	sub, ok := subcommands()[name]
	if !ok {
		return fmt.Errorf("unknown subcommand %q: there are import, export and check, "+
			"and no config file has that name (see zdelay --help)", name)
	}
	if asksFor(args, "--help", "-h") {
		fmt.Print(sub.usage)
		return nil
	}
	o, err := sub.parse(args)
	if err != nil {
		return fmt.Errorf("%s: %w (see zdelay %s --help)", name, err, name)
	}
	if err := sub.run(o); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// parse takes flags and operands in any order, which package flag does not.
func (s subcommand) parse(args []string) (options, error) {
	o := options{config: config.Default()}
	var operands []string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, attached := strings.Cut(arg, "=")
		var err error
		switch {
		case arg == "--":
			operands, args = append(operands, args...), nil
		case !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case name == "--repair" && !s.onFile:
			if o.repair = true; attached {
				err = errors.New("--repair takes no value")
			}
		case name == "--dir" || name == "--databases":
			if !attached && len(args) > 0 && !strings.HasPrefix(args[0], "--") {
				value, args = args[0], args[1:]
			}
			err = o.set(name, value)
		default:
			err = fmt.Errorf("unknown flag %q", name)
		}
		if err != nil {
			return o, err
		}
	}
	err := s.takeOperands(&o, operands)
	o.dir = cmp.Or(o.dir, o.config.Dir)
	return o, err
}

func (o *options) set(flag, value string) error {
	switch {
	case value == "":
		return fmt.Errorf("%s needs a value", flag)
	case flag == "--dir":
		o.dir = value
		return nil
	default:
		return o.config.Apply("databases", value)
	}
}

func (s subcommand) takeOperands(o *options, operands []string) error {
	target := &o.dir
	if s.onFile {
		target = &o.file
	}
	for _, operand := range operands {
		if *target != "" || operand == "" {
			return fmt.Errorf("unexpected argument %q", operand)
		}
		*target = operand
	}
	if s.onFile && o.file == "" {
		return errors.New("needs the name of a file")
	}
	return nil
}
