/* Stands in for a kernel and for a module. Built twice, its static function has one name twice. */
struct packet {
	int length;
	char *text;
};

#define OPAQUE __attribute__((noipa, used))

static OPAQUE int twin(int value)
{
	return value + SALT;
}

#if SALT == 1
long dropped = 1;
const char banner[] = "Linux version 9.1.0-test (builder)";
__attribute__((section(".modinfo"))) const char module_name[] = "name=made_up";

OPAQUE int receive(struct packet *packet)
{
	return twin(packet->length) + dropped;
}
#endif
