package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// OutputLimits bounds the unread replies of each class of client.
type OutputLimits struct{ Normal, Replica, PubSub OutputLimit }

// An OutputLimit drops a client whose unread replies pass Hard bytes, or stay
// above Soft bytes for SoftSeconds. A size of zero is no limit.
type OutputLimit struct{ Hard, Soft, SoftSeconds int }

func (l *OutputLimits) class(name string) *OutputLimit {
	switch {
	case equalFold(name, "normal"):
		return &l.Normal
	case equalFold(name, "replica"), equalFold(name, "slave"):
		return &l.Replica
	case equalFold(name, "pubsub"):
		return &l.PubSub
	}
	return nil
}

// outputLimits is any number of "class hard soft seconds". The classes left out
// keep their limits.
type outputLimits struct{ field *OutputLimits }

func (v outputLimits) get() string {
	var groups []string
	for _, name := range []string{"normal", "slave", "pubsub"} {
		l := v.field.class(name)
		groups = append(groups, fmt.Sprintf("%s %d %d %d", name, l.Hard, l.Soft, l.SoftSeconds))
	}
	return strings.Join(groups, " ")
}

// set keeps Redis's error texts, capitals and full stops included.
func (v outputLimits) set(s string) error {
	const groupLen, maxGroups = 4, 64
	if s == "" {
		return nil
	}
	words := strings.SplitN(s, " ", groupLen*maxGroups+1)
	if len(words)%groupLen != 0 {
		return errors.New("Wrong number of arguments in buffer limit configuration.")
	}
	limits := *v.field
	for group := range slices.Chunk(words, groupLen) {
		limit := limits.class(group[0])
		if limit == nil {
			return errors.New("Invalid client class specified in buffer limit configuration.")
		}
		if !limit.parse(group[1], group[2], group[3]) {
			return errors.New("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
	}
	*v.field = limits
	return nil
}

func (l *OutputLimit) parse(hard, soft, softSeconds string) bool {
	n, err := strconv.ParseInt(cmp.Or(softSeconds, "0"), 10, 32)
	l.SoftSeconds = int(n)
	return err == nil && n >= 0 &&
		size{&l.Hard, 0, math.MaxInt}.set(hard) == nil &&
		size{&l.Soft, 0, math.MaxInt}.set(soft) == nil
}
