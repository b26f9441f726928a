// Functions in namespaces, classes, local classes and lambdas.
#include "inlines.h"

namespace shapes
{
template <typename Visitor> inline void each(int count, Visitor visit)
{
	for (int i = 0; i < count; i++)
		visit(i);
}

struct Grid {
	int width;

	void paint(int row) const
	{
		each(width, [row](int column) { leaf(row * column); });
	}
	void fill(int height) const;
};

void Grid::fill(int height) const
{
	struct Local {
		KEPT static void clear(int count)
		{
			middle(count);
		}
	};

	Local::clear(height);
	each(height, [this](int row) KEPT { paint(row); });
}
} // namespace shapes
