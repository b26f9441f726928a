/* The native method of known.Work, which spins and then calls back into Java. */
#include <jni.h>

JNIEXPORT jlong JNICALL Java_known_Work_down(JNIEnv *env, jclass work, jlong value);

static __attribute__((noinline)) jlong native_spin(jlong value)
{
	unsigned long mixed = (unsigned long)value;

	for (int i = 0; i < 20000; i++)
		mixed = mixed * 31 + (mixed >> 7);
	return (jlong)mixed;
}

JNIEXPORT jlong JNICALL Java_known_Work_down(JNIEnv *env, jclass work, jlong value)
{
	jmethodID up = (*env)->GetStaticMethodID(env, work, "up", "(J)J");

	return (*env)->CallStaticLongMethod(env, work, up, native_spin(value)) ^ 1;
}
