package config

import (
	"fmt"
	"testing"
)

func TestHTTPAddrs(t *testing.T) {
	for value, want := range map[string]string{
		"": "[] 0", "0": "[] 0", ":0": "[{127.0.0.1 false}] 0", "8080": "[{127.0.0.1 false}] 8080",
		"[::1]:80": "[{::1 false}] 80", "*:80": "[{0.0.0.0 false}] 80",
		"65536": "refused", "::1": "refused", "example.com:80": "refused", "127.0.0.1": "refused", "http://localhost:80": "refused",
	} {
		c, got := Default(), "refused"
		if c.Apply("http", value) == nil {
			got = fmt.Sprint(c.HTTPAddrs())
		}
		if got != want {
			t.Errorf("http %q: got %s, want %s", value, got, want)
		}
	}
}

func TestHTTPAllowedHosts(t *testing.T) {
	c := Default()
	if err := c.Apply("http-allowed-hosts", "Queues.Example. b"); err != nil || fmt.Sprint(c.HTTPAllowedHosts) != "[queues.example b]" {
		t.Errorf("got %v, %v", c.HTTPAllowedHosts, err)
	}
	for _, value := range []string{"*.example", "a.example:80", "http://a"} {
		if c.Apply("http-allowed-hosts", value) == nil {
			t.Errorf("%q was accepted", value)
		}
	}
}
