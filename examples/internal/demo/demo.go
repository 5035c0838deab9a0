// Package demo connects the example programs to a server.
package demo

import (
	"context"
	"flag"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay"
)

// A Program is the body of an example.
type Program func(context.Context, *redis.Client) error

// Main runs program against the server that the -addr flag names, and exits if it fails.
func Main(program Program) {
	addr := flag.String("addr", "", "`host:port` of a server to use in place of an embedded one")
	flag.Parse()
	if err := run(*addr, program); err != nil {
		log.Fatal(err)
	}
}

func run(addr string, program Program) error {
	if addr == "" {
		srv, err := zdelay.Start()
		if err != nil {
			return err
		}
		defer srv.Close()
		addr = srv.Addr()
	}
	client := redis.NewClient(&redis.Options{Addr: addr})
	defer client.Close()
	return program(context.Background(), client)
}
