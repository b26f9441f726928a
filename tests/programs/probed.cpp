/* C++ for the probe tests: scopes, overloads, references and a base class. */
namespace shop {

struct Item {
	long price;
};

struct Basket : Item {
	int grid[2][3];
	long total(const Item &extra) const;
};

long Basket::total(const Item &extra) const
{
	return price + extra.price + grid[1][2];
}

__attribute__((noinline)) long weigh(int grams)
{
	return grams * 3L;
}

__attribute__((noinline)) long weigh(const char *label)
{
	return *label;
}

} // namespace shop

int main(int argc, char **argv)
{
	return shop::weigh(argc) + shop::weigh(*argv);
}
