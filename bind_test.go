package expit_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func ExampleBind() {
	m, _ := trial()
	type Patient struct {
		Name string
		Dose *float64 `json:"dose_mg" expit:"dose"`
	}
	scorer, err := expit.Bind[Patient](m)
	if err != nil {
		log.Fatal(err)
	}
	var result expit.Result
	err = scorer.Predict(&result, &Patient{Dose: new(1.0)})
	fmt.Printf("%s %.2f %v\n", result.Label, result.Proba[1], err)
	// Output: yes 0.75 <nil>
}

type contact struct {
	Town   sql.NullString
	Joined time.Time
	Age    string // hidden by the policy's own
}

// Vehicle is embedded by pointer.
type Vehicle struct {
	Power sql.Null[float32] `json:"kw,omitempty"`
	Seats uint8
}

type policy struct {
	contact
	*Vehicle
	Age      *int
	Agent    int64 `expit:"broker" json:"agent"`
	Member   sql.NullBool
	Renewed  sql.NullTime
	Wait     time.Duration
	Remark   string
	LogYears float64 `json:"log_years"`
	Claims   int
	Secret   string `json:"-"`
	private  []int
}

const policyHeader = "town,joined,kw,seats,age,broker,member,renewed,wait,remark,log_years,claims"

var policyOptions = data.Options{Target: "claims", Offset: "log_years", Categorical: []string{"broker"}, Text: []string{"remark"}}

// policies returns the same rows as structs and as the lines of a file.
func policies(n int) (rows []policy, lines []string) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		p, cells := policy{Secret: "x", private: []int{1}}, make([]any, 12)
		some := func() bool { return rng.IntN(5) > 0 }
		day := func() time.Time { return time.Date(2020, 1, 1+rng.IntN(300), 0, 0, 0, 0, time.UTC) }
		p.Town.String, p.Member.Bool, p.Renewed.Time = []string{"Oslo", "Bergen", "Molde"}[rng.IntN(3)], rng.IntN(2) == 0, day()
		if p.Town.Valid = some(); p.Town.Valid {
			cells[0] = p.Town.String
		}
		if some() {
			p.Joined = day()
			cells[1] = p.Joined.Format(time.DateOnly)
		}
		if some() {
			p.Vehicle = &Vehicle{sql.Null[float32]{V: float32(rng.IntN(400)) / 4, Valid: some()}, uint8(2 + rng.IntN(5))}
			if cells[3] = p.Seats; p.Power.Valid {
				cells[2] = p.Power.V
			}
		}
		if some() {
			p.Age = new(18 + rng.IntN(60))
			cells[4] = *p.Age
		}
		if p.Member.Valid = some(); p.Member.Valid {
			cells[6] = p.Member.Bool
		}
		if p.Renewed.Valid = some(); p.Renewed.Valid {
			cells[7] = p.Renewed.Time.Format(time.DateOnly)
		}
		minutes := 10 + rng.IntN(50)
		p.Agent, p.Wait, p.Remark = 1<<60+rng.Int64N(3), time.Duration(minutes)*time.Minute, []string{"paid late", "paid early", ""}[rng.IntN(3)]
		p.LogYears, p.Claims = rng.Float64(), rng.IntN(4)
		cells[5], cells[8], cells[9], cells[10], cells[11] = p.Agent, fmt.Sprintf("00:%d:00", minutes), p.Remark, p.LogYears, p.Claims
		texts := make([]string, len(cells))
		for j, cell := range cells {
			if cell != nil {
				texts[j] = fmt.Sprint(cell)
			}
		}
		rows, lines = append(rows, p), append(lines, strings.Join(texts, ","))
	}
	return rows, lines
}

func fitClaims(ds *data.Dataset) *expit.Model {
	return must(models.Regression{Loss: losses.Poisson{}, Prior: losses.L2(1)}.Fit(context.Background(), ds))
}

func TestStructsAreFittedAndScoredAsTheirFileIs(t *testing.T) {
	rows, lines := policies(300)
	file := read(policyHeader+"\n"+strings.Join(lines, "\n"), policyOptions)
	ofFile, ofStructs := fitClaims(file), fitClaims(must(data.FromStructs(rows, policyOptions)))
	want := must(ofFile.Predict(file))
	for _, m := range []*expit.Model{ofFile, ofStructs} {
		batch, scorer := must(m.Predict(must(data.FromStructs(rows, data.Options{Schema: m.Schema()})))), must(expit.Bind[policy](m))
		var group sync.WaitGroup
		got, flags := make([]float64, len(rows)), make([]expit.Flags, len(rows))
		for i := range rows {
			group.Go(func() {
				var r expit.Result
				if err := scorer.Predict(&r, &rows[i]); err != nil {
					t.Error(err)
				}
				got[i], flags[i] = r.Value, r.Flags
			})
		}
		group.Wait()
		for i := range rows {
			near(t, lines[i], []float64{got[i], batch.Value(i)}, 1e-7, want.Value(i), want.Value(i))
			if flags[i] != want.Flags(i) {
				t.Fatalf("%s: flags %q, want %q", lines[i], flags[i], want.Flags(i))
			}
		}
	}

	scorer, row := must(expit.Bind[policy](ofFile)), rows[0]
	var r expit.Result
	row.Agent = 1<<60 + 3 // the same float64 as every known broker
	if check(t, scorer.Predict(&r, &row)); r.Flags&expit.Unseen == 0 {
		t.Error("a long code was taken for its neighbour")
	}
	refused(t, must(expit.Bind[policy](must(ofFile.WithRefuseUnseen(true)))).Predict(&r, &row), `"broker"`)
	row.LogYears = math.NaN()
	refused(t, scorer.Predict(&r, &row), "the offset is NaN")
	if allocs := testing.AllocsPerRun(10, func() {
		local := rows[1]
		check(t, scorer.Predict(&r, &local))
	}); allocs > 0 && !testfile.Racing() {
		t.Errorf("%v allocations", allocs)
	}
}

func TestABoundStructAnswersAsItsNumbersDo(t *testing.T) {
	type point struct {
		X3 *float32
		X1 float64
		X2 int16
	}
	costly := must(benchModel(3, 0, 2).WithCosts([][]float64{{0, 1}, {50, 0}}))
	line := must(models.Regression{}.Fit(t.Context(), must(data.FromDense([]float64{1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 2, 0, 1}, 3, []float64{1, 2, 4, 3, 1}))))
	var got, want expit.Result // which each model leaves for the next
	for _, m := range []*expit.Model{benchModel(3, 0, 2), line, benchModel(3, 0, 4), costly, benchModel(3, 5, 2)} {
		scorer := must(expit.Bind[point](m))
		for i := -6; i < 6; i++ {
			p, x := point{X1: float64(i) / 3, X2: int16(-i * i)}, []float64{float64(i) / 3, float64(-i * i), math.NaN()}
			if i%3 != 0 {
				p.X3, x[2] = new(float32(i)), float64(i)
			}
			check(t, scorer.Predict(&got, &p))
			if check(t, m.PredictRow(&want, expit.NumberRow(x))); fmt.Sprintf("%.10v", got) != fmt.Sprintf("%.10v", want) {
				t.Fatalf("%v: got %v, want %v", x, got, want)
			}
		}
		third := float32(1)
		if allocs := testing.AllocsPerRun(10, func() { check(t, scorer.Predict(&got, &point{X3: &third})) }); allocs > 0 && !testfile.Racing() {
			t.Errorf("%v allocations", allocs)
		}
		refused(t, scorer.Predict(&got, &point{X1: math.Inf(1)}), "not a finite number")
		refused(t, scorer.Predict(&got, nil), "a struct to score")
		refused(t, scorer.Predict(nil, &point{}), "a Result")
	}
}

func TestABoolFindsItsLevel(t *testing.T) {
	m := must(models.Regression{}.Fit(t.Context(), read("owner,y\n"+strings.Repeat("yes,1\nNo,2\nunsure,3\n", 4), data.Options{Target: "y"})))
	type answer struct{ Owner bool }
	var r expit.Result
	for owner, want := range map[bool]float64{true: 1, false: 2} {
		check(t, must(expit.Bind[answer](m)).Predict(&r, &answer{owner}))
		near(t, "value", []float64{r.Value}, 1e-9, want)
	}
}

func TestBindNamesEveryFault(t *testing.T) {
	rows, _ := policies(100)
	m := fitClaims(must(data.FromStructs(rows, policyOptions)))
	type loop *loop
	type wrong struct {
		*wrong
		Town     float64
		Joined   int64
		Age      string
		Seats    time.Duration
		Member   loop
		Remark   []byte
		LogYears bool
		Wait     float64 `expit:"-"`
		kw       float64
	}
	_, err := expit.Bind[wrong](m)
	for _, want := range []string{
		`Town is float64, but column "Town" needs a string`, "Joined is int64", "Age is string", "Seats is time.Duration", "Member is", "Remark is []uint8",
		`LogYears is bool, but the offset "log_years"`, `tagged "kw", "broker", "Renewed", "Wait"`,
	} {
		refused(t, err, want)
	}
	_ = wrong{wrong: nil, kw: 0}
	refused(t, errOf(expit.Bind[struct{ AGE, AgE int }](m)), `AGE and AgE both answer to column "Age"`)
	refused(t, errOf(expit.Bind[*policy](m)), "is not a struct")
	refused(t, errOf(expit.Bind[policy](nil)), "empty")
	refused(t, new(expit.Scorer[policy]).Predict(new(expit.Result), &rows[0]), "Bind")
}

func TestFromStructsOnOddInput(t *testing.T) {
	type row struct {
		X    float64 `json:"distance"`
		Tags []string
		Paid bool
	}
	rows, o := []*row{{X: 1}, {X: 2, Paid: true}}, data.Options{Target: "paid", Ignore: []string{"tags"}}
	ds := must(data.FromStructs(rows, o))
	if near(t, "distance", must(ds.Numbers("distance")), 0, 1, 2); !slices.Equal(must(ds.Labels()), []string{"false", "true"}) {
		t.Errorf("the labels are %v", must(ds.Labels()))
	}
	byGoName := must(data.FromStructs(rows, data.Options{Schema: read("x\n1\n", data.Options{}).Schema()}))
	near(t, "x", must(byGoName.Numbers("x")), 0, 1, 2)
	refused(t, errOf(data.FromStructs(rows, data.Options{})), `column "Tags": it holds []string`)
	refused(t, errOf(data.FromStructs(append(rows, nil), o)), "rows[2] is nil")
	refused(t, errOf(data.FromStructs(append(rows, &row{X: math.Inf(1)}), o)), "row 3")
	refused(t, errOf(data.FromStructs(rows[:0], o)), "no rows")
	refused(t, errOf(data.FromStructs([]int{1}, o)), "int is not a struct")
	refused(t, errOf(data.FromStructs([]struct{}{{}}, o)), "no exported fields")
}
