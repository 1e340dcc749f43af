package api

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimeModule(t *testing.T) {
	e := basicEnv(t)
	checkLua(t, e, [][2]string{
		{`time.now()`, `1901102400.5`},
		{`time.format("%a %F %T", nil, "Asia/Tokyo")`, `"Sat 2030-03-30 21:00:00"`},
		{`time.format("%F", 0, "UTC")`, `"1970-01-01"`},
		{`time.format("%H:%M")`, `"` + e.Now().In(e.Zone()).Format("15:04") + `"`},
		{`time.format("%F", 0, "Mars/Base")`, `raised: zone "Mars/Base" is unknown`},
		{`time.parse("%F %R", "2030-03-30 13:00", "Europe/Paris")`, `1901102400`},
		{`time.parse("%FT%T%:z", "2030-03-30T14:00:00+02:00", "Asia/Tokyo")`, `1901102400`},
		{`time.parse("%FT%T%:z", "2030-03-30T12:00:00.5Z", "Asia/Tokyo")`, `1901102400.5`},
		{`time.parse("%F", "2030-02-30")`, `failed: invalid`},
		{`time.parse("%U", "1")`, `raised: layout cannot be used`},
		{`time.parts(1901145600, "Europe/Paris")`, `{"day":31,"hour":1,"minute":0,"month":3,"offset":3600,"second":0,"weekday":7,"year":2030,"yearday":90}`},
		{`time.from_parts(time.parts())`, `1901102400`},
		// The clocks go forward that night, so the same hour is 23 hours later.
		{`(time.from_parts({ year = 2030, month = 3, day = 31, hour = 13 }, "Europe/Paris") - 1901102400) / 3600`, `23`},
		{`time.seconds("1d 1h30m")`, `91800`},
		{`time.sleep("25h")`, `raised: longer than 24 hours`},
	})
}

func TestTimeSleep(t *testing.T) {
	e := basicEnv(t)
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if got := evalLua(t.Context(), e, `time.sleep("100s")`); got != "true" || time.Since(start) != 100*time.Second {
			t.Errorf("got %s after %s on the fake clock", got, time.Since(start))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if got := evalLua(ctx, e, `time.sleep("1h")`); !strings.HasPrefix(got, "raised") || time.Since(start) != 101*time.Second {
			t.Errorf("when cancelled, got %s after %s on the fake clock", got, time.Since(start))
		}
	})
}
