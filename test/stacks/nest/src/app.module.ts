import { Controller, Get, Module } from '@nestjs/common';
import { Mailer } from './mailer.js';
import { WelcomeJob } from './welcome.job.js';

@Controller()
class HomeController {
  @Get()
  home() {
    return 'Home';
  }
}

@Module({ controllers: [HomeController], providers: [Mailer, WelcomeJob] })
export class AppModule {}
