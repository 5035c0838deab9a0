package clients

import (
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

func openRueidis(t *testing.T, addr string, tracking ...string) rueidis.Client {
	t.Helper()
	c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{addr}, ClientTrackingOptions: tracking})
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestRueidisCache(t *testing.T) {
	t.Parallel()
	for name, tracking := range map[string][]string{"default": nil, "broadcast": {"PREFIX", "bo", "BCAST"}} {
		t.Run(name, func(t *testing.T) {
			ctx, addr := t.Context(), startServer(t)
			reader, writer := openRueidis(t, addr, tracking...), openRueidis(t, addr)
			write := func(command rueidis.Completed) { check(t, writer.Do(ctx, command).Error()) }
			// An entry outlives the test, so only an invalidation can end it.
			score := func() rueidis.RedisResult {
				return reader.DoCache(ctx, reader.B().Zscore().Key("board").Member("ann").Cache(), time.Hour)
			}
			setScore := func(want float64) {
				t.Helper()
				write(writer.B().Zadd().Key("board").ScoreMember().ScoreMember(want, "ann").Build())
				eventually(t, "the new score is cached", func() bool {
					reply := score()
					got, _ := reply.AsFloat64()
					return got == want && reply.IsCacheHit()
				})
			}
			isGone := func() bool { return rueidis.IsRedisNil(score().Error()) }

			setScore(1)
			setScore(2.5)
			write(writer.B().Flushall().Build())
			eventually(t, "the flush is seen", isGone)
			setScore(3)
			write(writer.B().Pexpire().Key("board").Milliseconds(100).Build())
			eventually(t, "the expiry is seen", isGone)
		})
	}
}

func TestRueidisScript(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), openRueidis(t, startServer(t))
	popDue := rueidis.NewLuaScript(`
		local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1])
		redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', ARGV[1])
		return ids`)
	add := c.B().Zadd().Key("due").ScoreMember().ScoreMember(1, "a").ScoreMember(2, "b").ScoreMember(3, "c").Build()
	expect(t, c.Do(ctx, add).AsInt64, 3)
	expect(t, popDue.Exec(ctx, c, []string{"due"}, []string{"2"}).AsStrSlice, []string{"a", "b"})
	expect(t, c.Do(ctx, c.B().Zrange().Key("due").Min("0").Max("-1").Withscores().Build()).AsZScores,
		[]rueidis.ZScore{{Member: "c", Score: 3}})
}

// The holder of a lock learns through tracking that its key is gone.
func TestRueidisLock(t *testing.T) {
	t.Parallel()
	ctx, addr := t.Context(), startServer(t)
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption: rueidis.ClientOption{InitAddress: []string{addr}},
		KeyMajority:  1, KeyValidity: time.Hour, TryNextAfter: patience, NoLoopTracking: true,
	})
	check(t, err)
	defer locker.Close()
	held, release, err := locker.TryWithContext(ctx, "leader")
	check(t, err)
	defer release()
	other := openRueidis(t, addr)
	expect(t, other.Do(ctx, other.B().Del().Key("rueidislock:0:leader").Build()).AsInt64, 1)
	eventually(t, "the holder sees the loss", func() bool { return held.Err() != nil })
}
