/* Zooms into the Mandelbrot set, in text. Something small to profile. */
#include <unistd.h>

#define COLUMNS 72
#define ROWS 24
#define PICTURES 60
#define MOST_STEPS 400

/* Keeps a function whole and under its own name, as if it were in another file. */
#define SEPARATE __attribute__((noipa))
#define INLINE inline __attribute__((always_inline))

struct point {
	double x, y;
};

static INLINE struct point square_and_add(struct point z, struct point c)
{
	return (struct point){ z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y };
}

static INLINE int has_escaped(struct point z)
{
	return z.x * z.x + z.y * z.y > 4;
}

static SEPARATE int escape_time(struct point c)
{
	struct point z = c;
	int steps = 0;

	while (steps < MOST_STEPS && !has_escaped(z)) {
		z = square_and_add(z, c);
		steps++;
	}
	return steps;
}

/* The mean of four points around `centre`. */
static SEPARATE int smooth_edge(struct point centre, double reach)
{
	int sum = 0;

	for (int corner = 0; corner < 4; corner++)
		sum += escape_time((struct point){ centre.x + (corner & 1 ? reach : -reach),
						   centre.y + (corner & 2 ? reach : -reach) });
	return sum / 4;
}

static INLINE char shade_at(struct point place, double cell)
{
	static const char shades[] = " .:-=+*#%";
	int steps = escape_time(place);

	if (steps > MOST_STEPS / 8 && steps < MOST_STEPS)
		steps = smooth_edge(place, cell / 4);
	return steps == MOST_STEPS ? '@' : shades[steps / 4 % (sizeof(shades) - 1)];
}

static SEPARATE void draw_row(char *row, struct point centre, double cell)
{
	for (int column = 0; column < COLUMNS; column++) {
		struct point place = { centre.x + (column - (COLUMNS - 1) / 2.0) * cell, centre.y };

		row[column] = shade_at(place, cell);
	}
	row[COLUMNS] = '\n';
}

static SEPARATE int draw_picture(struct point centre, double cell)
{
	char row[COLUMNS + 1];

	for (int line = 0; line < ROWS; line++) {
		draw_row(row, (struct point){ centre.x, centre.y + (2 * line - ROWS) * cell },
			 cell);
		if (write(STDOUT_FILENO, row, sizeof(row)) < 0)
			return -1;
	}
	return 0;
}

int main(void)
{
	const struct point seahorse_valley = { -0.743643887, 0.131825904 };
	double cell = 3.0 / COLUMNS;

	for (int picture = 0; picture < PICTURES; picture++) {
		if (draw_picture(seahorse_valley, cell) < 0)
			return 1;
		cell *= 0.92;
	}
	return 0;
}
