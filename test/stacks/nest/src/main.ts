import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

async function bootstrap() {
  const app = await NestFactory.create(AppModule);
  // The lines for visitcron go here.
  await app.listen(Number(process.env.PORT), '127.0.0.1');
}
void bootstrap();
